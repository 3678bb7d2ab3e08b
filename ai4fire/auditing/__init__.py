"""Running checks: the contract (`contract`), the loader, and drivers that turn tables and item sets into `Data`."""

from ai4fire.auditing.items import audit_items

__all__ = ["audit_items"]
