"""What Talend Studio saves, and what the importers of components are written with."""
