"""Writes the made-up support tickets, with their vectors and without. It needs the extra
`embeddings`: run `python examples/make_tickets.py`."""

import random
from pathlib import Path

import numpy as np
import polars as pl

from clustergauge.data.embeddings.sentences import sentence_encoder
from clustergauge.runtime.threads import Runner

# For each team: its usual hours to close a ticket, what goes wrong, and what customers ask for.
TEAMS = {
    "billing": (
        30,
        [
            "My card was charged twice this month",
            "The invoice shows a higher amount than we agreed",
            "There is a charge on my card that I don't recognise",
            "You billed me after I had cancelled",
            "I paid the invoice and was charged again",
            "The discount is missing from my invoice",
            "An extra fee was added to my payment",
        ],
        ["Please refund the difference.", "I want my money back.", "Can I get a refund?", ""],
    ),
    "accounts": (
        2,
        [
            "I forgot my password",
            "My account is locked after too many tries",
            "The password reset link has expired",
            "I can't log in since I changed my email address",
            "The login code never reaches me",
            "It says that my password is wrong",
            "I am locked out of my account",
        ],
        ["Can you reset it?", "How do I sign in again?", "I need to log in today.", ""],
    ),
    "delivery": (
        50,
        [
            "My parcel has not arrived",
            "The tracking number shows no movement for a week",
            "The courier left my parcel at the wrong address",
            "The delivery is five days late",
            "Tracking says delivered, but there is no package",
            "My order was shipped and never came",
            "The package is stuck at the depot",
        ],
        ["Where is it?", "When will it be delivered?", "Please ask the courier.", ""],
    ),
    "app": (
        90,
        [
            "The app crashes when I open the camera",
            "Since the update the app freezes on my phone",
            "The screen goes blank when the app starts",
            "The Android app closes by itself",
            "The app is very slow on my tablet",
            "The latest update drains my phone's battery",
            "The iPhone app hangs on the loading screen",
        ],
        ["Reinstalling did not help.", "Is this a known bug?", "I restarted the phone.", ""],
    ),
}
OPENINGS = ["", "", "", "Hello. ", "Hi there. ", "Good morning. "]
N_OLD, N_NEW = 20, 8  # for each team


def main():
    rng, old, new = random.Random(0), [], []
    for team, (hours, faults, requests) in TEAMS.items():
        pairs = [f"{fault}. {request}".strip() for fault in faults for request in requests]
        rows = [
            {
                "body": rng.choice(OPENINGS) + text,
                "team": team,
                "hours_open": round(rng.lognormvariate(0, 0.4) * hours, 1),
            }
            for text in rng.sample(pairs, N_OLD + N_NEW)
        ]
        old, new = old + rows[:N_OLD], new + rows[N_OLD:]
    new.append({"body": "Do you have any vacancies for summer interns?"})
    rng.shuffle(old)
    rng.shuffle(new)
    folder = Path(__file__).parent
    tickets = pl.DataFrame(old).with_row_index("ticket_id", 1001)
    tickets.write_csv(folder / "tickets.csv")
    later = pl.DataFrame({"body": [row["body"] for row in new]}).with_row_index("ticket_id", 2001)
    later.write_csv(folder / "new_tickets.csv")
    vectors = sentence_encoder().encode(tickets["body"].to_list(), Runner())
    rounded = pl.Series("vector", vectors.astype(np.float16).astype(np.float32))  # a smaller file
    tickets.select("ticket_id", "body", rounded).write_parquet(folder / "ticket_vectors.parquet")


if __name__ == "__main__":
    main()
