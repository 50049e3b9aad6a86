"""The system of record: tables, blobs, the audit log and migrations."""
