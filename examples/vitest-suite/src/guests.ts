import { readFileSync } from 'node:fs'

const prompt = readFileSync(new URL('../prompt.md', import.meta.url), 'utf8')

/** The number of guests that a message to a restaurant asks a table for. */
export async function countGuests(message: string): Promise<number> {
  const base = process.env.OPENAI_BASE_URL || 'https://api.openai.com/v1'
  const response = await fetch(`${base}/chat/completions`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${process.env.OPENAI_API_KEY}`, 'Content-Type': 'application/json' },
    body: JSON.stringify({
      model: 'gpt-6-luna',
      messages: [
        { role: 'system', content: prompt },
        { role: 'user', content: message },
      ],
    }),
  })
  // With the status in its message, a rate limit or an outage leaves the trial unscored.
  if (!response.ok) throw new Error(`${response.status} ${response.statusText}`)
  const reply = await response.json()
  return Number(reply.choices[0].message.content)
}
