export const name = 'khipu'
