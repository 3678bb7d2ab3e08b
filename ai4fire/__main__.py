"""The `ai4fire` program."""

import gc


def launch() -> None:
    # Items and replies are many and long-lived: searching them for cycles took a tenth of a run.
    gc.set_threshold(100_000)
    from ai4fire.cli import main

    try:
        main()
    finally:
        gc.freeze()  # nor at exit


if __name__ == "__main__":
    launch()
