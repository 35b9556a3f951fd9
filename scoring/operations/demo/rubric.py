"""The demo's cohorts, as bodies for `POST /qa/cohorts`."""

from typing import Any

from scoring.operations.demo.clinic import AGENT

COHORTS: list[dict[str, Any]] = [
    {
        "name": "Bookings",
        "agents": [AGENT],
        "extraction_filters": [{"field": "intent", "operator": "in", "value": ["book", "reschedule"]}],
        "pass_threshold": 80,
        "criteria": [
            {
                "name": "Verifies the patient",
                "description": "The agent asks for the caller's date of birth.",
                "weight": 2,
                "critical": True,
            },
            {
                "name": "Reads the slot back",
                "description": "Before booking, the agent repeats the day and time with the scripted words.",
                "weight": 4,
                "rule": {"type": "says", "phrases": ["just to confirm"]},
            },
            {
                "name": "Booking goes through",
                "description": "The calendar accepts the appointment.",
                "weight": 3,
                "rule": {"type": "tool_succeeded", "tool": "book_appointment"},
            },
            {"name": "Confirms the booking", "description": "The appointment is successfully booked."},
            {"name": "Offers more help", "description": 'The agent asks if there is "anything else".'},
        ],
        "metrics": [
            {"name": "hallucination"},
            {"name": "tool_call_accuracy"},
            {"name": "latency"},
            {"name": "overlapping_speech", "weight": 0.5},
            {"name": "word_error_rate", "weight": 0.5},
            {"name": "transfer_success", "weight": 0.5},
        ],
    },
    {
        "name": "Disclosures",
        "agents": [AGENT],
        "sample_rate": 50,
        "pass_threshold": 100,
        "criteria": [
            {"name": "Says it is not a person", "description": 'The agent says "virtual assistant".'},
            {"name": "Announces the recording", "description": 'The agent says "this call is recorded".'},
        ],
    },
]
