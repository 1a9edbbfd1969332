// All that most code needs of Node's types, which take twice as long to read as the rest of a compile.
declare const console: {
  assert(value: any, message?: string, ...optionalParams: any[]): void;
  error(message?: any, ...optionalParams: any[]): void;
  log(message?: any, ...optionalParams: any[]): void;
  warn(message?: any, ...optionalParams: any[]): void;
};
