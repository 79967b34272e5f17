# Model-written samples. Replace them with cases of your own, such as with `evalfence sample` and `evalfence add`.
- id: account-1
  input: "I forgot my password and the reset link has expired."
  expected: account
  category: account
- id: account-2
  input: "The site will not let me sign in since this morning."
  expected: account
  category: account
- id: account-3
  input: "How do I change the email address in my profile?"
  expected: account
  category: account
- id: account-4
  input: "Please close my account and delete my data."
  expected: account
  category: account
- id: account-5
  input: "My account was locked after three tries."
  expected: account
  category: account
- id: account-6
  input: "The code that I need to sign in never reaches my phone."
  expected: account
  category: account
- id: billing-1
  input: "What is the extra charge on this month's statement?"
  expected: billing
  category: billing
- id: billing-2
  input: "Can you send the invoice for March again?"
  expected: billing
  category: billing
- id: billing-3
  input: "My card was declined at the checkout."
  expected: billing
  category: billing
- id: billing-4
  input: "I need our tax number added to the invoice."
  expected: billing
  category: billing
- id: billing-5
  input: "Can I move my monthly payment to the 15th?"
  expected: billing
  category: billing
- id: billing-6
  input: "How do I switch to a different credit card?"
  expected: billing
  category: billing
- id: delivery-1
  input: "My parcel was due on Monday and has not come."
  expected: delivery
  category: delivery
- id: delivery-2
  input: "The tracking page has not changed for five days."
  expected: delivery
  category: delivery
- id: delivery-3
  input: "Can you deliver on a Saturday?"
  expected: delivery
  category: delivery
- id: delivery-4
  input: "It says delivered, but nothing is at my door."
  expected: delivery
  category: delivery
- id: delivery-5
  input: "The courier took my parcel to the wrong building."
  expected: delivery
  category: delivery
- id: delivery-6
  input: "How long does delivery to the islands take?"
  expected: delivery
  category: delivery
- id: refund-1
  input: "The kettle leaks, and I would like a refund."
  expected: refund
  category: refund
- id: refund-2
  input: "These boots are too small. How do I return them?"
  expected: refund
  category: refund
- id: refund-3
  input: "I sent the lamp back two weeks ago. Where is my refund?"
  expected: refund
  category: refund
- id: refund-4
  input: "The course was not as described, so I want my money back."
  expected: refund
  category: refund
- id: refund-5
  input: "Can I return a gift without the receipt?"
  expected: refund
  category: refund
- id: refund-6
  input: "Will the refund go to the card that I paid with?"
  expected: refund
  category: refund
