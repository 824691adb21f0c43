from onmyradar.agents.documents import DocumentKind
from onmyradar.core import kinds
from tests.toy.models import Recipe


@kinds.register
class RecipeKind(DocumentKind):
    model = Recipe
