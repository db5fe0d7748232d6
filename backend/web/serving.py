"""One server process."""

import signal

import uvicorn

_MOST_SOCKET_MESSAGE_BYTES = 2**12  # clients have nothing to say


def web_server() -> uvicorn.Server:
    config = uvicorn.Config(
        "backend.asgi:application",
        lifespan="off",
        log_level="warning",
        timeout_graceful_shutdown=3,
        # Longer than clients keep theirs, or a request could meet a connection as it closes.
        timeout_keep_alive=75,
        ws_max_size=_MOST_SOCKET_MESSAGE_BYTES,
        # Compressing a trial for each socket would cost far more than making it once for all.
        ws_per_message_deflate=False,
    )
    config.load()
    server = uvicorn.Server(config)
    # Uvicorn raises a signal again once it has shut down. That must not skip our own clean-up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    return server
