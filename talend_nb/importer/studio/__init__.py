"""What Talend Studio saves, and the means with which a component says how it is imported."""
