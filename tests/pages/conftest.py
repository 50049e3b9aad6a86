from tests.workbench import caller, demo, demo_store_file

__all__ = ["caller", "demo", "demo_store_file"]
