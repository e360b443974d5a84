"""The table of functions: the methods of Java's classes, and Talend's routines, which SQL can call as well."""
