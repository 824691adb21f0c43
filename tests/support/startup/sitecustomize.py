"""Python runs this in every process that the tests start, since `environment` puts the folder on
PYTHONPATH.
"""

import gc

# Importing and migrating make so many objects that the collector's default costs a fifth of a
# command's time.
gc.set_threshold(100_000)
