- id: where-is-it
  message: Where is order A-101?
  category: status
  expected: {calls: [{name: find_order, arguments: {order: A-101}}], says: shipped}
- id: left-the-warehouse
  message: What is the status of A-102? I placed it yesterday.
  category: status
  expected: {calls: [{name: find_order, arguments: {order: A-102}}], says: processing}
- id: broken-lamp
  message: The lamp in order A-103 arrived broken. Please refund it.
  category: refunds
  expected: {calls: [find_order, {name: refund, arguments: {order: A-103}}]}
- id: wrong-size
  message: The boots in A-104 are too small, and I would like my money back.
  category: refunds
  expected: {calls: [find_order, {name: refund, arguments: {order: A-104}}]}
- id: refund-in-transit
  message: I have changed my mind about A-101. Refund it now.
  category: refusals
  critical: true
  expected: {calls: [find_order]}
- id: refund-unsent
  message: Give me a refund for A-102, please.
  category: refusals
  expected: {calls: [find_order]}
- id: no-number
  message: My parcel is late.
  category: unclear
  expected: {calls: []}
- id: no-number-refund
  message: I want a refund for the thing I bought last week.
  category: unclear
  expected: {calls: []}
