from tests.workbench import caller, demo

__all__ = ["caller", "demo"]
