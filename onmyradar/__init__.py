import sys

from onmyradar import moved

sys.meta_path.insert(0, moved.Finder())
