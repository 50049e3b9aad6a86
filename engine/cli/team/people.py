"""`tieout tenants`, `tieout members` and `tieout tokens`."""

from collections.abc import Sequence

from click import Group, argument, option

from engine import workflow
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_done, print_json, print_table, warn, when
from engine.workflow import setup, team

tenants = Group("tenants", help="Add and list tenants, see their runs, and clone a rule set between them.")
members = Group("members", help="Say who may sign in to a tenant, and as what.")
tokens = Group("tokens", help="Issue, list and revoke a tenant's tokens for the HTTP API.")

name_argument = argument("name", help="Small letters, digits, - and _.")
email_argument = argument("email", help="The address that their sign-in provider has verified.")
ROLES = "viewer, analyst, finance_admin or superadmin."


@tenants.command("add")
@name_argument
@option("--business-name", default="", help="The name on its reports.")
@option("--business-group", default="", help="The group that it belongs to.")
@json_option
@with_store
def add_tenant(
    store: StoreOptions, name: str, business_name: str, business_group: str, as_json: bool
) -> None:
    """Add a tenant. Work in it with --tenant."""
    team.add_tenant(store.caller(), name, setup.Profile(business_name, business_group=business_group))
    print_done(f"Added the tenant {name}.", {"tenant": name}, as_json)


@tenants.command("list")
@json_option
@with_store
def list_tenants(store: StoreOptions, as_json: bool) -> None:
    """List the tenants."""
    found = team.list_tenants(store.caller())
    lines = ((each.tenant, each.profile.business_name, each.profile.business_group) for each in found)
    print_json(found) if as_json else print_table(("Tenant", "Business", "Group"), lines)


@tenants.command()
@option("--group", help="Only this business group.")
@limit_option(50)
@json_option
@with_store
def history(store: StoreOptions, group: str | None, limit: int, as_json: bool) -> None:
    """List the latest runs of every tenant."""
    found = team.runs_across_tenants(store.caller(), group, limit)
    lines = [
        (business.tenant, run.id, run.rule_set, run.day, run.status, run.state) for business, run in found
    ]
    keys = ("tenant", "run", "rule_set", "day", "status", "state")
    if as_json:
        return print_json([dict(zip(keys, line, strict=True)) for line in lines])
    return print_table(("Tenant", "Run", "Rule set", "As at", "Status", "State"), lines)


@tenants.command()
@argument("rule_set", help="A stored rule set of this tenant.")
@option("--to", required=True, help="The tenant that gets the copy.")
@option("--name", help="The copy's name, if not the same.")
@json_option
@with_store
def clone(store: StoreOptions, rule_set: str, to: str, name: str | None, as_json: bool) -> None:
    """Copy a rule set to another tenant."""
    saved = team.clone_rule_set(store.caller(), rule_set, to, name)
    print_done(f"{to} now has the rule set {saved.name}.", saved, as_json)


@members.command("set")
@email_argument
@argument("role", help=ROLES)
@json_option
@with_store
def set_member(store: StoreOptions, email: str, role: str, as_json: bool) -> None:
    """Add a member, or change their role."""
    team.set_member(caller := store.caller(), email, workflow.role_named(role))
    print_done(f"{email} has the role {role} in {caller.tenant}.", {"email": email, "role": role}, as_json)


@members.command("remove")
@email_argument
@json_option
@with_store
def remove_member(store: StoreOptions, email: str, as_json: bool) -> None:
    """Take a member's role away, at once."""
    team.remove_member(store.caller(), email)
    print_done(f"Removed {email}.", {"removed": email}, as_json)


@members.command("list")
@json_option
@with_store
def list_members(store: StoreOptions, as_json: bool) -> None:
    """List the members."""
    found = team.list_members(store.caller())
    lines = ((each.email, each.role, when(each.at), each.actor) for each in found)
    print_json(found) if as_json else print_table(("E-mail", "Role", "Since", "Given by"), lines)


@members.command()
@argument("roles", nargs=-1, help=f"Any of {ROLES}")
@json_option
@with_store
def admit(store: StoreOptions, roles: Sequence[str], as_json: bool) -> None:
    """Show which roles may enter, after setting them if any are given."""
    caller = store.caller()
    if roles:
        team.set_entering_roles(caller, list(map(workflow.role_named, roles)))
    words = [role.word for role in team.entering_roles(caller)]
    print_done(f"These roles may enter {caller.tenant}: {', '.join(words)}.", words, as_json)


@tokens.command()
@name_argument
@option(
    "--role", default="viewer", show_default=True, help="viewer, to read, or analyst, to run and correct too."
)
@json_option
@with_store
def issue(store: StoreOptions, name: str, role: str, as_json: bool) -> None:
    """Make a token and print it, once."""
    token = team.issue_token(store.caller(), name, workflow.role_named(role))
    warn("Keep this token safe. It cannot be shown again.")
    print_done(token, {"name": name, "token": token}, as_json)


@tokens.command("list")
@json_option
@with_store
def list_tokens(store: StoreOptions, as_json: bool) -> None:
    """List the tokens by name."""
    found = team.list_tokens(store.caller())
    lines = ((t.name, t.role, "revoked" if t.revoked else "live", when(t.at), t.actor) for t in found)
    print_json(found) if as_json else print_table(("Name", "Role", "State", "Issued", "By"), lines)


@tokens.command()
@name_argument
@json_option
@with_store
def revoke(store: StoreOptions, name: str, as_json: bool) -> None:
    """Stop a token from working, at once."""
    team.revoke_token(store.caller(), name)
    print_done(f"Revoked {name}.", {"revoked": name}, as_json)
