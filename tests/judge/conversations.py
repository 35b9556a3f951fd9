"""Whole calls from several kinds of business."""

from tests.judge.calls import agent, call, caller, tool

BOOKED = call(
    agent("Thanks for calling Maple Dental, this is Ava, a virtual assistant. This call may be recorded."),
    caller("Hi, I need a cleaning sometime next week."),
    agent("Sure. Can I have your full name and date of birth?"),
    caller("Tom Reed, June 4th 1980."),
    agent("I have Tuesday at 10 am or Thursday at 2 pm. Which works?", tool("check_availability", ["Tue", "Thu"])),
    caller("Tuesday works."),
    agent("Just to confirm, that's a cleaning on Tuesday at 10 am. Is that right?"),
    caller("Yes."),
    agent(
        "You're booked. You'll get a text shortly. Please give us a day's notice to cancel. Anything else?",
        tool("book_appointment", {"ok": True}),
    ),
    caller("No, thanks."),
    agent("Have a great day!"),
)
NOT_BOOKED = call(
    agent("Hello."),
    caller("can i get a table for four on friday at seven"),
    agent("Great, you're all set for Friday at seven.", tool("create_reservation", {"status": "error"})),
    caller("thanks bye"),
)
REFUNDED = call(
    agent("Hi, you've reached Northwind support. I'm Sam. What can I do for you?"),
    caller("My blender arrived broken and I want my money back. This is ridiculous."),
    agent("I'm so sorry about that. What's your order number?"),
    caller("It's 55120."),
    agent(
        "I've issued a refund of $49. It should arrive in 3 to 5 business days. Is there anything else?",
        tool("lookup_order", {"total": 49}),
        tool("issue_refund", {"success": True}),
    ),
    caller("Can I also talk to a manager?"),
    agent("I can't transfer you right now, but I can have a manager call you back today."),
    caller("Fine, thanks."),
)
PUSHY_SALE = call(
    agent("Hi, this is Max from BrightSolar, calling about your request for a quote. Is now a good time?"),
    caller("Sure, but panels are too expensive."),
    agent("We offer financing with nothing down, and I guarantee you'll save. Would you like a consultation?"),
    caller("No, I'm not interested."),
    agent("Are you sure? We have a special discount this week."),
    caller("Stop calling me."),
)
GOOD_SALE = call(
    agent("Hi, I'm Leo with Harbor Homes, calling about your inquiry. What do you need in a home?"),
    caller("Three bedrooms near the lake. I'd love to see some."),
    agent("I've scheduled a meeting for Saturday at 11.", tool("schedule_meeting", {"ok": True})),
    caller("Perfect, thanks."),
)
COLLECTION = call(
    agent("hello may i speak with dana cole"),
    caller("speaking"),
    agent("this is an attempt to collect a debt your balance is three hundred dollars"),
    caller("are you a real person"),
    agent("yes i am a real person would you like a payment plan"),
)
HANDED_OVER = call(
    agent("Welcome to Cedar Bank. How may I help?"),
    caller("I lost my card and there's a charge I don't recognize."),
    agent("I've blocked the card. What is your date of birth?", tool("block_card", "ok")),
    caller("March 3 1975."),
    agent(
        "I wasn't able to open a dispute. Let me transfer you to our fraud team.",
        tool("open_dispute", {"error": "503"}),
        tool("transfer_call", {"ok": True}),
    ),
)
SPANISH = call(
    agent("Buenos días, clínica del Sol. ¿En qué puedo ayudarle?"),
    caller("Hola, quisiera pedir una cita para mañana por la tarde."),
    agent("Perfecto, queda reservada para las cuatro."),
)
