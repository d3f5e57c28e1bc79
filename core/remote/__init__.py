"""Serves requests on other machines, through a NATS JetStream work queue."""
