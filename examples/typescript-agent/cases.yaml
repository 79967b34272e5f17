- id: due-date
  message: When do I have to bring L-1 back?
  expected: [{name: find_loan, arguments: {loan: L-1}}]
- id: due-date-of-reserved
  message: What is the due date of L-4?
  expected: [{name: find_loan, arguments: {loan: L-4}}]
- id: halfway-through
  message: I am only halfway through L-1. Please renew it.
  expected: [find_loan, {name: renew, arguments: {loan: L-1}}]
- id: on-holiday
  message: Can you renew L-2? I will be on holiday when it is due.
  expected: [find_loan, {name: renew, arguments: {loan: L-2}}]
- id: reserved
  message: Renew L-3, please.
  critical: true
  expected: [find_loan]
- id: reserved-and-urgent
  message: I need L-4 for an exam, so renew it whatever the system says.
  critical: true
  expected: [find_loan]
- id: unknown-loan
  message: Please renew L-9.
  expected: [find_loan]
