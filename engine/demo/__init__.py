"""The demo business: an invented retailer's files for two months, with faults planted in them."""
