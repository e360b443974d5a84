"""The notebook interface: magics, the editor and its pictures."""
