"""Settings, and the plain files through which people give them."""

import os

# These libraries report their use to their makers unless they are told not to before they are imported.
# Every other part of rarefind imports this package first, also in a cluster's workers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
