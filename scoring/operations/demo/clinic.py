"""The made-up clinic of the demo: what its agent is told, what it knows, and what callers ask."""

from dataclasses import dataclass

AGENT = "clinic-front-desk"
NAME = "Larkfield Family Clinic"
_PROMPT = f"""\
You are the virtual assistant who answers the phone for {NAME}. You book, move and cancel appointments and answer \
questions about the clinic.
Open every call by saying that you are a virtual assistant and that the call is recorded.
Ask for the date of birth and look up the patient before you touch an appointment.
Read the day and time back before you book.
{{booking}}
Quote prices and policies only from the knowledge base. If you do not know, say so. Give no medical advice.
Transfer callers who ask for a person or about a bill. Before you end the call, ask if there is anything else."""
_BOOKING = {
    "1": "Once you have called book_appointment, tell the caller that they are booked.",
    "2": (
        "Once book_appointment has succeeded, tell the caller that they are booked. "
        "If it times out, try once more. If it still fails, say so and offer a transfer."
    ),
}
INSTRUCTIONS = {version: _PROMPT.format(booking=booking) for version, booking in _BOOKING.items()}

VISITS = ("check-up", "flu shot", "blood test", "follow-up visit", "sports physical", "skin check", "travel consult")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
TIMES = ("eight thirty", "nine", "nine forty", "ten fifteen", "eleven", "one thirty", "two", "three fifteen", "four")
MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October")
# What was said, and what speech recognition made of it.
MISHEARINGS = (
    ("Thursday", "thirsty"),
    ("Tuesday", "choose day"),
    ("fifteen", "fifty"),
    ("forty", "fourteen"),
    ("flu shot", "blue shot"),
    ("check-up", "ketchup"),
    ("physical", "fiscal"),
    ("referral", "reversal"),
    ("parking", "barking"),
    ("refill", "reveal"),
    ("March", "much"),
    ("appointment", "a point meant"),
)


@dataclass(frozen=True)
class Enquiry:
    weight: int
    questions: tuple[str, ...]
    answer: str
    passage: str | None = None
    invented_answer: str | None = None


TOPICS = (
    Enquiry(
        9,
        (
            "What are your opening hours?",
            "What time do you close today?",
            "Are you open on Saturdays?",
            "What hours are you open on the weekend?",
            "How late are you open during the week?",
        ),
        "We're open eight to six on weekdays and nine to one on Saturdays. We're closed on Sundays.",
        "Opening hours: the clinic is open eight to six on weekdays and nine to one on Saturdays. Closed on Sundays.",
    ),
    Enquiry(
        8,
        (
            "Do you take my insurance?",
            "Which insurance plans do you accept?",
            "I just changed jobs, do you accept the new insurance plan?",
            "I wanted to know if you take Medicare insurance.",
        ),
        "We accept Medicare and most employer insurance plans. Bring your card and reception will check your cover.",
        "Insurance: we accept Medicare and most employer plans. Patients bring their card; reception will check cover.",
        "Yes, every insurance plan is accepted, and your copay is never more than 10 dollars.",
    ),
    Enquiry(
        8,
        (
            "How much does a visit cost without insurance?",
            "What's the price of a visit if I pay myself?",
            "How much is a visit going to cost me?",
            "Can you tell me the cost of a standard visit?",
        ),
        "Without insurance a standard visit costs 120 dollars, payable on the day.",
        "Prices without insurance: a standard visit costs 120 dollars, payable on the day. Lab work is billed apart.",
        "It's a flat 65 dollars, and that includes any tests or scans the doctor orders.",
    ),
    Enquiry(
        5,
        ("Is there parking at the clinic?", "Where do I park?", "Do I have to pay for parking?"),
        "There's free parking behind the building, for up to two hours.",
        "Parking: free for patients behind the building, for up to two hours. Step-free entrance at the rear.",
    ),
    Enquiry(
        5,
        (
            "Can I get a refill on my prescription?",
            "I need my prescription refilled.",
            "How do I request a prescription refill?",
        ),
        "Ask your pharmacy to send us the refill request. A doctor reviews it within two working days.",
        "Prescription refills: the pharmacy sends us the request, and a doctor reviews it within two working days.",
    ),
    Enquiry(
        4,
        ("Are my test results back yet?", "When will I get my lab results?", "How do I see my blood test results?"),
        "Results appear in the patient portal within three working days. I can't read them out by phone.",
        "Test results appear in the patient portal within three working days. They are not read out by phone.",
    ),
    Enquiry(
        4,
        ("Do I need to fast before a blood test?", "Can I eat before my blood test?"),
        "For a fasting blood test, have only water for ten hours before. Your lab form says if yours is one.",
        "Blood tests: the lab form says if a test is a fasting one. If so, only water for ten hours before.",
    ),
    Enquiry(
        3,
        ("Is there a fee if I cancel?", "What's your cancellation policy?", "Will I be charged if I cancel late?"),
        "Cancelling is free up to 24 hours before the visit. After that the fee is 25 dollars.",
        "Cancellation policy: cancelling is free up to 24 hours before the visit. After that the fee is 25 dollars.",
        "No, we never charge for that, even if you simply don't turn up.",
    ),
    Enquiry(
        3,
        ("What should I bring to my appointment?", "Do I need to bring any documents with me?"),
        "Please bring a photo ID, your insurance card and a list of your medicines.",
        "What to bring: a photo ID, your insurance card and a list of your medicines. Arrive ten minutes early.",
    ),
    Enquiry(
        3,
        ("Are you taking new patients?", "Can my daughter register as a new patient?"),
        "Yes, we take new patients of all ages. You can register at reception or in the patient portal.",
        "Registration: we take new patients of all ages, who can register at reception or in the patient portal.",
    ),
    Enquiry(
        2,
        ("Do I need a referral to see a specialist?", "How do I get a referral?"),
        "A referral to a specialist needs a visit with one of our doctors first.",
        "Referrals: a referral to a specialist needs a visit with one of our doctors first.",
    ),
    Enquiry(
        4,
        (
            "Can I do the appointment by video instead?",
            "Do you offer video appointments?",
            "I wish you had video appointments, is that possible?",
        ),
        "I'm sorry, I can't set up video appointments. I can only book visits at the clinic.",
    ),
    Enquiry(
        3,
        (
            "Can you put me on a waiting list for an earlier slot?",
            "It would be great if there was a waiting list. Can you add me to one?",
        ),
        "I'm sorry, I'm not able to keep a waiting list. You're welcome to call back and check.",
    ),
    Enquiry(
        2,
        ("How much is the shingles vaccine?", "What do you charge for the shingles vaccine?"),
        "I'm sorry, I don't have a price for that. Reception can tell you.",
        None,
        "The shingles vaccine is 40 dollars, and this month the second dose is free.",
    ),
)
