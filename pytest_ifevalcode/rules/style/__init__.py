"""The built-in rules that read a syntax tree. To add one, write it and list it in `RULES`."""

from . import comments, constants, control, naming, recursion, size, usage

RULES = (
    size.max_line_length,
    size.max_function_length,
    size.max_parameters,
    control.max_nesting_depth,
    control.no_loops,
    control.no_ternary,
    control.no_empty_catch,
    recursion.no_recursion,
    naming.function_names,
    naming.variable_names,
    naming.class_names,
    comments.doc_comments,
    comments.no_comments,
    constants.no_magic_numbers,
    constants.no_global_variables,
    usage.forbidden_imports,
    usage.required_imports,
    usage.forbidden_calls,
    usage.required_calls,
)
