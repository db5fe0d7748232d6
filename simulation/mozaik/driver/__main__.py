import traceback
from importlib import import_module

from .channel import Channel, RefusalError
from .installation import check_installation


def main() -> None:
    channel = Channel()
    try:
        channel.say(versions=check_installation())
        import_module(f".{channel.request['task']}", __package__).run(channel)
    except RefusalError as refusal:
        channel.say(error=str(refusal))
    except Exception as error:
        traceback.print_exc()
        channel.say(error=f"Mozaik failed with {type(error).__name__}: {str(error)[-600:]}")
    else:
        channel.say(done=True)


main()
