from scoring.notifications.alerts import urls as alerts
from scoring.notifications.deliveries import urls as deliveries

pages = [*alerts.pages, *deliveries.pages]
api = [*alerts.api, *deliveries.api]
