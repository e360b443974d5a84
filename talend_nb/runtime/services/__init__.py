"""Talking to servers: HTTP, SOAP, LDAP, mail, and files on SFTP, FTP and S3."""
