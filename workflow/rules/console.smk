"""What a call says as it starts, while it runs and when it ends."""

from mldan.jobs.narrator import Narrator

CALL = logs.new_call()
narrator = Narrator(plan, CALL)


def pending_flags(target):
    """An input function, so that only the targets asked for are announced, in a dry run too."""

    def announced(wildcards):
        with plain_errors():
            narrator.announce(target, on_cluster())
            return flags(CALL, schedule.pending(target))

    return announced


onstart:
    with plain_errors():
        narrator.start(logger, on_cluster())


onsuccess:
    narrator.finish()


onerror:
    with plain_errors():
        narrator.finish_after_failure()
