"""The small models, loaded once for all tests."""

from functools import cache

from agent.understanding.models import SmallModels

small_models = cache(SmallModels)
