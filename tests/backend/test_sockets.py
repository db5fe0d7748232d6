import json
from itertools import islice

from websockets.sync.client import connect


def told(messages):
    """The trials in order, and the last state."""
    trials = [(m["target_index"], m["trial"]) for m in messages if m["type"] == "trial"]
    last = [message for message in messages if message["type"] == "state"][-1]
    return trials, last["status"], last["scores"]


def test_sockets_that_stall_reconnect_or_come_late_end_alike(site):
    headers = {"Authorization": site.api.headers["Authorization"]}
    targets = [*site.samples().values()][:2]
    with site.frozen_worker():
        experiment = site.submit(targets, trials=30, decoder="instant", controls=False)
        with connect(
            site.socket_url(experiment), additional_headers=headers, max_queue=1
        ) as stalled:
            assert json.loads(stalled.recv())["status"] == "queued"
            site.worker().resume()
            assert len(list(islice(site.messages(experiment), 5))) == 5
            reconnected = list(site.messages(experiment))
            expected = (
                [(i, n) for i in range(2) for n in range(30)],
                "done",
                site.outcome(experiment)["scores"],
            )
            assert told([*map(json.loads, stalled)]) == expected
    assert told(reconnected) == told(list(site.messages(experiment))) == expected
