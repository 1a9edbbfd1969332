"""How the style rules read TypeScript: as JavaScript, with more kinds of node."""

import dataclasses

from ..javascript.queries import QUERIES as _SCRIPT
from ..reading.tree import kinds

QUERIES = dataclasses.replace(
    _SCRIPT,
    functions=_SCRIPT.functions
    | kinds("abstract_method_signature function_signature method_signature"),
    classes=_SCRIPT.classes
    | kinds("abstract_class_declaration enum_declaration interface_declaration"),
    lambda_binders=_SCRIPT.lambda_binders | kinds("public_field_definition"),
    names=_SCRIPT.names | kinds("predefined_type type_identifier"),
    joined_names=_SCRIPT.joined_names | kinds("nested_identifier"),
    binders={**_SCRIPT.binders, "public_field_definition": "name"},
    is_receiver=lambda first, function: bool(first.children_of_kind("this")),
)
