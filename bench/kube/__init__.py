"""Measurements of `streamparse.kube`: against a real server, and against a replaying one."""
