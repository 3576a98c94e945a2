"""Results that other people hand in: foreign files, bundles, and the audit of their claims."""
