"""Telling another system that a job has failed. The address is a secret, so no message repeats it."""

from engine.errors import UsageError
from engine.rules.document import Document
from engine.workflow.job import secret_in

WAIT_SECONDS = 15


def call_webhook(variable: str, body: Document) -> str:
    """Gives what went wrong, or nothing. A redirect could lead anywhere, and is not followed."""
    import requests

    try:
        address = secret_in(variable)
        with requests.post(
            address, json=body, timeout=WAIT_SECONDS, allow_redirects=False, stream=True
        ) as answer:
            return "" if answer.status_code // 100 == 2 else f"The webhook answered {answer.status_code}."
    except UsageError as error:
        return f"The webhook was not called. {error}"
    except (requests.RequestException, ValueError) as error:
        return f"The webhook could not be reached ({type(error).__name__})."
