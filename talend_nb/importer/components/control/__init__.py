"""Importers of Talend's loops, child jobs, messages and other steps that steer a job."""
