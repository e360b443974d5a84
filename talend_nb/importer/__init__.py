"""All that knows Talend's files: reads a workspace, and writes its jobs as job text."""
