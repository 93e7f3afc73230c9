package order

import (
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
)

// feedTypes has the type under which each step of an order's life appears in the feed.
var feedTypes = map[Event]event.Type{
	EventPaid:          event.OrderPaid,
	EventCancelled:     event.OrderCancelled,
	EventExpired:       event.OrderCancelled,
	EventRefundStarted: event.OrderRefundStarted,
	EventRefunded:      event.OrderRefunded,
	EventRefundFailed:  event.OrderRefundFailed,
	EventRedeemed:      event.OrderRedeemed,
	EventRedeemUndone:  event.OrderRedeemUndone,
	EventHeld:          event.OrderHeld,
	EventHoldEnded:     event.OrderHoldEnded,
}

// FreeStep is how an order that costs nothing gets paid.
var FreeStep = Step{Event: EventPaid, By: Buyer, Reason: "free"}

// stepForFeed describes a step that these orders have taken.
func stepForFeed(step Step, orders []inventory.Reservation) []event.Change {
	details := event.Details{Actor: step.By.Kind, Reason: step.Reason}
	if step.Event == EventRedeemed {
		details.RedeemShopID, details.CashierID = step.ShopID, step.By.ID
	}
	if t, changesState := transitions[step.Event]; changesState {
		details.State = t.to.String()
		if t.to == inventory.Cancelled {
			details.Reason = cancelReason(step)
		}
	}
	return event.OfOrders(feedTypes[step.Event], details, orders)
}

// creationForFeed describes new orders. Those among them that are free are also paid at once.
func creationForFeed(created, free []inventory.Reservation) []event.Change {
	details := event.Details{State: inventory.Unpaid.String(), Actor: Buyer.Kind}
	return append(event.OfOrders(event.OrderCreated, details, created), stepForFeed(FreeStep, free)...)
}

func refusalForFeed(reason RefusalReason, orders []inventory.Reservation) []event.Change {
	details := event.Details{State: inventory.Refused.String(), Actor: System.Kind, Reason: string(reason)}
	return event.OfOrders(event.OrderRefused, details, orders)
}
