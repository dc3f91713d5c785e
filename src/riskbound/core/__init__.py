"""What every layer shares: results, the ledger, losses, randomness and errors."""
