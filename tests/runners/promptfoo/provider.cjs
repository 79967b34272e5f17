module.exports = class {
  id() { return 'app' }
  async callApi(prompt) {
    if (prompt.includes('busy')) return { error: 'API error: 503 Service Unavailable' }
    if (prompt.includes('broken')) return { error: 'no such intent' }
    return { output: prompt, cost: 0.25 }
  }
}
