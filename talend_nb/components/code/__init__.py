"""Components whose body is code: Java or Python."""
