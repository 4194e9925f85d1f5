"""The ledger: it alone decides what is new, what replaces what, and whose it is. All else only hands it acts."""
