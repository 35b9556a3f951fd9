"""The platforms that a test is exported for. Each is one module that ends in a `TARGET`."""

from scoring.insights.regression.targets import elevenlabs, livekit, neutral, promptfoo, retell, vapi

TARGETS = {
    "retell": retell.TARGET,
    "vapi": vapi.TARGET,
    "elevenlabs": elevenlabs.TARGET,
    "livekit": livekit.TARGET,
    "promptfoo": promptfoo.TARGET,
    "neutral": neutral.TARGET,
}
