"""Builds a state from history in Python, and hands it to the service, which goes on from the topic.

Usage: python hand_over.py BROKERS STATE [FLAG_OF_RUN...]
"""

import os
import sys
from pathlib import Path

import freshet
import pandas as pd

HERE = Path(__file__).parent
# The service must be given the settings that the state was made with, so both read one file.
CONFIG = HERE / "freshet.toml"

brokers, state, *flags = sys.argv[1:]
history = pd.read_csv(HERE / "orders.csv", parse_dates=["time"])  # Or a query of your warehouse.

with freshet.Engine(state, config=CONFIG) as engine:
    engine.replay(history)
    engine.train(epochs=5)

run = ["run", "--brokers", brokers, "--state", state, "--config", str(CONFIG), *flags]
os.execv(sys.executable, [sys.executable, "-m", "freshet", *run])
