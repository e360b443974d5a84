"""Components that steer a job."""
