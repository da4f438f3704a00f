"""Which of a subcommand's options changes a setting of the engine.

It is the option whose `dest` is the setting's name, unless the subcommand says otherwise with
`set_defaults(options_for={"kinds": "--activity or --condition"})`.
"""

import argparse


def option_for(setting: str, args: argparse.Namespace) -> str:
    """Such as "--gaps unknown|zero", or nothing if the command has no such option."""
    if setting in args.options_for:
        return str(args.options_for[setting])
    actions = args.parser._actions  # Argparse has no public list of them.
    return " or ".join(_usage(a) for a in actions if a.dest == setting and a.option_strings)


def with_option(sentence: str, setting: str, args: argparse.Namespace) -> str:
    option = option_for(setting, args)
    return f"{sentence} (Option: {option})" if option else sentence


def _usage(action: argparse.Action) -> str:
    choices = "|".join(map(str, action.choices or ()))
    return f"{'/'.join(action.option_strings)} {choices}".rstrip()
