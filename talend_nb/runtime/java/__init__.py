"""What compiled Java needs when it runs: SQL macros named `java_...`, and Python functions named `python_...`."""
