"""LoCoMo's categories, numbered from 1 as in the data. The paper lists them in another order."""

CATEGORIES = ("multi-hop", "temporal", "open-domain", "single-hop", "adversarial")
MULTI_HOP, TEMPORAL, OPEN_DOMAIN, SINGLE_HOP, ADVERSARIAL = CATEGORIES
