"""What differs between providers: addresses, keys, dialects, faults and prices."""
