"""Who is visiting: the login where there is one, and otherwise an unguessable cookie."""

import re
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "apportion_visitor"
_TOKEN = re.compile(r"[\w-]{43}", re.ASCII)
_LIFETIME_SECONDS = 400 * 24 * 3600  # The longest that browsers keep a cookie.


class VisitorCookie:
    """Middleware that gives a browser its token with the page, and renews it at each visit."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope.get("method") == "GET" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            return await self.app(scope, receive, send)
        token = request.cookies.get(COOKIE, "")
        token = token if _TOKEN.fullmatch(token) else secrets.token_urlsafe(32)
        cookie = f"{COOKIE}={token}; Max-Age={_LIFETIME_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        if "https" in (scope["scheme"], request.headers.get("x-forwarded-proto")):
            cookie += "; Secure"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie)
                headers["cache-control"] = "private, no-cache"
            await send(message)

        return await self.app(scope, receive, send_with_cookie)


def require_login() -> None:
    """Where the server has a login, stop anyone who has not used it."""
    if st.get_option("server.trustedUserHeaders") and not _login():
        st.error("The proxy in front of Apportion did not say who you are. Sign in there first.")
        st.stop()
    if st.user.get("is_logged_in") is False and not _login():
        st.title("Apportion", anchor=False)
        st.button("Log in", on_click=st.login, type="primary")
        st.stop()


def lasting_identity() -> str | None:
    """What the visitor will still be known by after a refresh."""
    token = st.context.cookies.get(COOKIE)
    known = isinstance(token, str) and _TOKEN.fullmatch(token)
    return _login() or (f"cookie {token}" if known else None)


def identity() -> str:
    fallback: str = st.session_state.setdefault("visitor", f"visit {secrets.token_urlsafe(32)}")
    return lasting_identity() or fallback


def _login() -> str | None:
    if subject := st.user.get("sub"):
        return f"login {st.user.get('iss')} {subject}"
    return f"email {email}" if (email := st.user.get("email")) else None
