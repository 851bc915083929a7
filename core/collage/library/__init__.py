"""Where cut-outs come from."""
